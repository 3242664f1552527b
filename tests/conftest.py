import pytest
from estimators import METHODS


@pytest.fixture(params=METHODS, ids=str)
def method(request):
    return request.param
