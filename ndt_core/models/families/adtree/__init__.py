"""Alternating decision trees, with one-column or sparse decisions."""
