import pytest

from docbarge.extract.reading import PdfEngine


@pytest.fixture(params=list(PdfEngine))
def engine(request):
    return request.param
