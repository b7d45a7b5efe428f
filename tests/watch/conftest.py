import pytest

from tests.watch.simulated import Site


@pytest.fixture(params=["disk", "sftp"])
def site(request):
    return Site(keeps_change_times=request.param == "disk")
