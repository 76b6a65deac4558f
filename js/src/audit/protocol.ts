import type { AuditView, Chosen } from "../generated/views/audit/payload";
import type { AuditRequest } from "../generated/widgets/audit_requests";

declare module "../protocol" {
  interface Traits {
    _audit: AuditView;
    _chosen: Chosen;
  }
  interface Requests {
    audit: AuditRequest;
  }
}
