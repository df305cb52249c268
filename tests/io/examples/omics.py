from tests.io.examples.clean import SQUARES, build_csv

EXAMPLES = [
    build_csv().replace("s12,", "__no_feature,"),
    build_csv().replace("s1,", "k__A,").replace("s2,", "k__A|p__B,"),
    build_csv(Intensity_a=SQUARES).replace("sample,", "Protein IDs,").replace("s3,", "REV__s3,"),
    "plot,Carex,Juncus,Salix\na,+,2,1\nb,3,+,4\nc,1,5,+\nd,2,1,3\n",
]
