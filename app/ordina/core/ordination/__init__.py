"""Classical scaling, Procrustes alignment and NMDS."""
