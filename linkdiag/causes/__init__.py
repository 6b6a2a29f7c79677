"""The engine that explains unmet needs, and one module for each cause."""
