"""Reading and writing files. `registry` turns bytes into cells, and `inference` finds the table among them."""
