"""Starts and drives the emulator, the sandbox and the deployed stack."""
