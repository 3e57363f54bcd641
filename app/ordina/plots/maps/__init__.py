"""Maps: scatter plots of an ordination with equal axis scales, with groups, fitted variables and labels."""
