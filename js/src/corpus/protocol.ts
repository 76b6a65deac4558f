import type {
  CorpusRequest,
  CorpusView,
  Opened,
  Query,
  Revisions,
} from "../generated/views/corpus/payload";

declare module "../protocol" {
  interface Traits {
    _corpus: CorpusView;
    _opened: Partial<Opened>;
    _work?: Revisions;
  }
  interface Requests {
    corpus: CorpusRequest;
  }
}

/** What each part of the corpus view is given. */
export interface PartProps {
  view: CorpusView;
  change(changes: Partial<Query>): void;
}

export interface ControlProps extends PartProps {
  /** The view's query, with the changes that have yet to be answered. */
  asked: Query;
}
