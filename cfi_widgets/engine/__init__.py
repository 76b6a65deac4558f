"""One text with one set of models: find, score, judge, verify."""
