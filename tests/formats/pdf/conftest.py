import pytest

from docbarge.formats.api import PdfEngine


@pytest.fixture(params=list(PdfEngine))
def engine(request):
    return request.param
