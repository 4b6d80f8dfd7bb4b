"""How the channels usually relate, and which past or new records break that."""
