"""Make the course's PDFs. The companies and their figures are invented.

python data/reports/make_reports.py [FOLDER]     (needs reportlab)
"""

import sys
from pathlib import Path

import reportlab
from PIL import Image, ImageDraw, ImageFont
from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Frame, Paragraph, Spacer, Table

rl_config.invariant = True  # no dates or random ids, so every run gives the same bytes
rl_config.useA85 = False
registerFont(UnicodeCIDFont("STSong-Light"))

PASSWORD = "hermes"
UNITS = "(in thousands of dollars)"

# A page is a heading, then paragraphs and tables. A table's cells are separated by |.
ANNUAL = [
    [
        "Road bikes",
        "Larkfield Cycles designs and builds bicycles in three divisions. This report gives each division a page, "
        "then the group's results by quarter and the outlook. Road bikes had their best year since the company was "
        "founded. The division shipped 21,400 bicycles through 312 dealers, and the lighter frame that arrived in "
        "spring sold out twice. Aluminium cost more than planned, which held back the margin.",
        UNITS,
        ["Item|2025|Change", "Revenue|18,426.5|8.2%", "Cost of revenue|11,240.8|9.0%", "Gross profit|7,185.7|7.0%",
         "Operating expenses|4,902.3|3.1%", "Operating profit|2,283.4|16.4%", "Deferred revenue|1,150.0|4.5%"],
        "The workshop employed 148 people at the end of the year. Warranty claims fell to 1.4% of bicycles sold.",
    ],
    [
        "City bikes",
        "Demand from commuters was steady, but two rental fleets put off their orders until next year. The division "
        "shipped 26,900 bicycles and closed its smallest warehouse. A folding model is being tested with 40 dealers "
        "and will go on sale when the new hinge has passed its fatigue tests.",
        UNITS,
        ["Item|2025|Change", "Revenue|12,973.2|-2.6%", "Cost of revenue|8,562.3|-1.1%", "Gross profit|4,410.9|-5.4%",
         "Operating expenses|3,377.6|-4.0%", "Operating profit|1,033.3|-9.7%", "Deferred revenue|640.0|12.3%"],
        "The workshop employed 121 people at the end of the year. Unsold stock fell from 71 days of sales to 58.",
    ],
    [
        "Cargo bikes",
        "The youngest division grew fastest, as delivery firms replaced vans in city centres. It shipped 2,350 "
        "bicycles, most of them electric, and made a profit for the first time. Batteries remain the largest cost, "
        "and a second supplier has been approved.",
        UNITS,
        ["Item|2025|Change", "Revenue|7,308.9|41.7%", "Cost of revenue|4,823.9|35.2%", "Gross profit|2,485.0|56.3%",
         "Operating expenses|2,101.4|18.9%", "Operating profit|383.6|", "Deferred revenue|925.0|60.9%"],
        "The workshop employed 64 people at the end of the year. The board's revenue target for next year is 9,500.",
    ],
    [
        "The group by quarter",
        "Spring and summer bring most of the year's orders. The winter quarters are used to build stock.",
        UNITS,
        ["Item|Q1|Q2|Q3|Q4", "Group sales|7,412.3|11,980.6|11,504.2|7,811.5",
         "Research spending|402.7|455.1|431.9|518.4", "Marketing spending|610.2|884.5|702.8|455.0",
         "Currency gains and losses|(35.2)|18.6|(12.9)|44.1"],
    ],
    [
        "Balance sheet and outlook",
        UNITS,
        ["Item|2025|2024", "Cash|5,214.7|4,380.1", "Inventory|6,032.4|6,911.8", "Bank loans|2,500.0|3,250.0"],
        "The company plans to open a second assembly line for cargo bikes and to repay a further part of its loans. "
        "The main risks are the price of aluminium, the supply of batteries and a wet spring.",
    ],
]  # fmt: skip
CHINESE = [
    [
        "一、主要财务数据",
        "本季度公司新开门店36家，期末门店总数为412家。春茶上市较早，线上订单明显增加。",
        "单位：元",
        ["项目|本报告期|上年同期|增减", "营业收入|8,642,310.55|7,215,480.20|19.77%",
         "营业成本|5,120,774.30|4,402,918.65|16.30%", "净利润|1,038,265.18|812,640.07|27.76%",
         "营业外收入|46,200.00|31,500.00|46.67%"],
    ],
    [
        "二、资产与展望",
        "单位：元",
        ["项目|本报告期末|上年度末", "货币资金|3,905,118.42|3,260,774.90", "存货|2,418,630.00|1,987,245.50"],
        "公司计划在下半年建成第二座仓库。主要风险是天气变化和原料价格上涨。",
    ],
]  # fmt: skip
LOCKED = [["Board paper: next year's budget", UNITS, ["Item|2026", "Assembly line|1,850.0", "Training|240.5"]]]
SCAN = ["Larkfield Cycles: repair shop", UNITS, "Item|2025|2024", "Revenue|1,264.8|1,107.3", "Wages|702.5|655.9"]


def write(path, title, pages, font="Helvetica", password=None):
    canvas = Canvas(str(path), A4, encrypt=password)
    canvas.setTitle(title)
    body = ParagraphStyle("body", fontName=font, fontSize=11, leading=16, spaceAfter=8)
    heading = ParagraphStyle("heading", body, fontSize=20, leading=30, textColor="#1f4e79")
    style = [
        ("FONT", (0, 0), (-1, -1), font, 11),
        ("ALIGN", (1, 0), (-1, -1), "RIGHT"),
        ("BACKGROUND", (0, 0), (-1, 0), "#dde8f3"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.3, "#999999"),
    ]
    for name, *parts in pages:
        story = [Paragraph(title, body), Paragraph(name, heading)]
        for part in parts:
            if isinstance(part, str):
                story.append(Paragraph(part, body))
            else:
                rows = [row.split("|") for row in part]
                story += [
                    Table(rows, [150] + [310 / (len(rows[0]) - 1)] * (len(rows[0]) - 1), style=style, hAlign="LEFT"),
                    Spacer(0, 14),
                ]
        Frame(60, 60, A4[0] - 120, A4[1] - 120).addFromList(story, canvas)
        canvas.showPage()
    canvas.save()


def write_scan(path):
    """A picture of a page, slightly crooked, with no text in the file."""
    picture = Image.new("L", (1240, 877), "white")
    font = ImageFont.truetype(Path(reportlab.__file__).parent / "fonts" / "Vera.ttf", 34)
    for row, line in enumerate(SCAN):
        for column, cell in enumerate(line.split("|")):
            ImageDraw.Draw(picture).text((130 + 330 * column, 130 + 80 * row), cell, font=font, fill="black")
    picture = picture.rotate(0.4, Image.Resampling.BILINEAR, fillcolor="white").point(lambda grey: grey // 64 * 85)
    canvas = Canvas(str(path), (595, 421))
    canvas.drawImage(ImageReader(picture), 0, 0, 595, 421)
    canvas.save()


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    write(folder / "annual_report.pdf", "Larkfield Cycles annual report", ANNUAL)
    write(folder / "quarterly_zh.pdf", "青岚茶业第一季度报告", CHINESE, font="STSong-Light")
    write(folder / "locked.pdf", "Larkfield Cycles", LOCKED, password=PASSWORD)
    write_scan(folder / "scan.pdf")
