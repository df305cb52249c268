from tests.io.examples.clean import SQUARES, build_csv

EXAMPLES = [
    build_csv(Cu=[f"{value} mg/L" for value in SQUARES]),
    build_csv(Cu=[-999, *SQUARES[1:]]),
    build_csv(Cu=[*SQUARES[:6], *["Filtered"] * 6]),
    build_csv(Cu=[*SQUARES[:-2], "9.8 p", ">2400"]),
    build_csv(site=["north", "", "", "", "south", "", "", "", "west", "", "", ""]),
]
