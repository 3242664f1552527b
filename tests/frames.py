"""Tables to Spark and back."""

import pyarrow as pa


def distributed(spark, table, partitions=3):
    return spark.createDataFrame(pa.table(table).replace_schema_metadata()).repartition(partitions)


def collected(frame):
    return frame.toArrow().to_pandas().set_index("id").sort_index()
