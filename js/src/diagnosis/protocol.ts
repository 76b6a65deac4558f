import type { DiagnosisRequest, DiagnosisView, Picked } from "../generated/views/diagnosis/payload";

declare module "../protocol" {
  interface Traits {
    _diagnosis: DiagnosisView;
    _picked: Picked;
  }
  interface Requests {
    diagnosis: DiagnosisRequest;
  }
}
