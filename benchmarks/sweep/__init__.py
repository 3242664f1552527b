"""Every public feature, through each way in, at three sizes, beside the fastest peer."""
