"""The model of raters. docs/how-it-works/rating-model.md describes it."""
