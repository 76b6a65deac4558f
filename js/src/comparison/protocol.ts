import type {
  ComparisonRequest,
  ComparisonView,
  Drilled,
} from "../generated/views/comparison/payload";

declare module "../protocol" {
  interface Traits {
    _comparison: ComparisonView;
    _drilled: Drilled;
  }
  interface Requests {
    comparison: ComparisonRequest;
  }
}
