"""Speed and accuracy, compared with the peers. Run each as `python -m benchmarks.NAME`."""
