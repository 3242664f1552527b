"""factormap beside its peers. Run `make bench`, or `make bench JOBS=mca` for some jobs."""
