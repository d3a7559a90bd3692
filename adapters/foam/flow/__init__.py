"""Fields as a flow under a case's set-up: boundary values, fluxes, forces and convergence."""
