"""What several defences are built from, and how a defence is put around a model."""
