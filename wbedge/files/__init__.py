"""Reading and writing: RAW files, dumps, pictures, data sets, weights and bundles."""
