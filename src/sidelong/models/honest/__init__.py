"""How honest people answer: the model against which agreement is weighed."""
