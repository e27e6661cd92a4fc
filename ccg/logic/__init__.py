"""The task of mapping sentences to typed lambda-calculus terms, as Cornell SPF does."""
