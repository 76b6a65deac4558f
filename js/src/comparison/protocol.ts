import type { ComparisonView, Drilled } from "../generated/views/comparison/payload";
import type { ComparisonRequest } from "../generated/widgets/comparison_requests";

declare module "../protocol" {
  interface Traits {
    _comparison: ComparisonView;
    _drilled: Drilled;
  }
  interface Requests {
    comparison: ComparisonRequest;
  }
}
