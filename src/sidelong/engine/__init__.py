"""The search over all pairs: their likelihood ratio, a bound that prunes them, and the driver."""
