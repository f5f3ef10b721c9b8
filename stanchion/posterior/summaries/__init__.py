"""What is read from the draws of the parameters: tables, diagnostics, hypotheses and shares of the variance."""
