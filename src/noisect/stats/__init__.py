"""Pure arithmetic: bets, the split of the allowed error, scales, rates and levels."""
