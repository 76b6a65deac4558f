"""Work as generators that ask for passes, and the drivers that answer them. Knows no model."""
