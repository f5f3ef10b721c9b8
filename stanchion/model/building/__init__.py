"""The stages by which `model.build` turns a request and a table into a Model."""
