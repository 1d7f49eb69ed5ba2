"""The methods of the literature behind one interface, to compare with the model on a library or a map."""
