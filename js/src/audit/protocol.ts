import type { AuditRequest, AuditView, Chosen } from "../generated/views/audit/payload";

declare module "../protocol" {
  interface Traits {
    _audit: AuditView;
    _chosen: Chosen;
  }
  interface Requests {
    audit: AuditRequest;
  }
}
