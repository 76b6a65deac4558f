"""The live editor of one explanation, which any widget can hold."""
