"""From evidence to verdicts: who is compared, the budget of alpha, and the tables."""
