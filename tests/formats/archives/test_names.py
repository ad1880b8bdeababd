import pytest

from docbarge.formats.archives.names import name_decoder


@pytest.mark.parametrize(
    ("codec", "names"),
    [
        ("cp932", ["見積書_港湾工事.txt"]),
        ("cp932", ["テスト/データ表.xlsx", "議事録.doc"]),
        ("gbk", ["合同/采购订单.docx", "会议记录.txt"]),
        ("big5", ["會議記錄/報價單.doc", "說明書.pdf"]),
        ("cp949", ["계약서/견적서.hwp", "회의록.txt"]),
        ("cp866", ["Договор поставки.doc"]),
        ("cp866", ["Кадры/salaries_2019_final.txt", "Кадры/list.txt", "отчет/annual_report_2019.txt"]),
        ("cp437", ["Verträge/Kündigung Müller.txt", "Wohnung 80m².txt", "¿qué?.txt"]),
        ("cp852", ["Umowa sprzedaży.txt", "Załącznik.txt", "Zamówienie.txt"]),
        ("cp850", ["año 2019/niño.pdf"]),
        ("cp850", ["Übersicht Größe.xls", "été.txt", "São João.doc"]),
    ],
)
def test_names_are_read_in_their_makers_code_page(codec, names):
    stored = [*(name.encode(codec) for name in names), "Ünï.txt".encode()]
    assert list(map(name_decoder(stored), stored)) == [*names, "Ünï.txt"]
