"""What scripts/api, scripts/check-apple, scripts/check-docs and scripts/docc are made of."""
