"""The paper's Tables 1 and 3, as run by run_experiments.sh."""
