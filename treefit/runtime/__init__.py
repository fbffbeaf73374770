"""What every layer needs: errors, compilation, threads, memory and progress."""
