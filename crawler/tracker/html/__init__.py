"""The pages and the feed of the release tracker."""
