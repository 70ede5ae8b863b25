import os

# Set before NumPy loads: threads that fight for cores make small fits many times slower.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
