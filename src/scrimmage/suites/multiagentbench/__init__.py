"""MultiAgentBench (Zhu et al., ACL 2025): its tasks, on environments of our own."""
