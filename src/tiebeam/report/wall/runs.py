"""Which run of a campaign to show."""

from tiebeam.errors import SettingsError
from tiebeam.simulate.masonry.results import WallCampaign, WallRun


def pushed_runs(campaign: WallCampaign) -> list[WallRun]:
    return [run for run in campaign.runs if run.under_load.in_push.any()]


def typical_run(campaign: WallCampaign) -> WallRun:
    """Of the runs that went through the most classes, the one of median strength."""
    runs = [run for run in campaign.runs if run.under_load]
    most = max(len(run.onset_rows) for run in runs)
    fullest = sorted((r for r in runs if len(r.onset_rows) == most), key=lambda r: r.peak_shear_n)
    return fullest[len(fullest) // 2]


def chosen_run(campaign: WallCampaign, run: int | None) -> WallRun:
    if run is None:
        return typical_run(campaign)
    if not 0 <= run < len(campaign.runs):
        raise SettingsError(f"There is no run {run}. Choose from 0 to {len(campaign.runs) - 1}.")
    return campaign.runs[run]
