"""Keeps the fading pattern along each reference walk whose frames lie close enough to be retraced."""

from driftloc import archive
from driftloc.model.routes import RoutesParams, fit_routes
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_reference


def main(site: Site) -> None:
    routes = fit_routes(read_reference(site, tracks=True), site.params[RoutesParams])
    archive.save(site.data / "routes.fit", [routes] if routes else [])
    print(f"{site.label}: {len(routes.positions) * routes.spacing if routes else 0:.1f} m of routes")


if __name__ == "__main__":
    run_stage(main)
