"""The detached process that runs one session. Nothing imports it; clients call it by socket."""
