<?xml version="1.0" encoding="UTF-8"?>
<network xmlns="urn:example:stations">
  <station code="001">
    <name>Westerhever</name>
    <latitude>54.373</latitude>
    <longitude>8.640</longitude>
    <elevation>4</elevation>
    <since>1998-04-01</since>
  </station>
  <station code="002">
    <name>Feldberg</name>
    <latitude>47.875</latitude>
    <longitude>8.004</longitude>
    <elevation>1490</elevation>
    <since>1987-10-15</since>
  </station>
  <station code="003">
    <name>Brocken</name>
    <latitude>51.799</latitude>
    <longitude>10.618</longitude>
    <elevation>1135</elevation>
    <since>1991-06-20</since>
  </station>
  <station code="004">
    <name>Arkona</name>
    <latitude>54.679</latitude>
    <longitude>13.434</longitude>
    <elevation>42</elevation>
    <since>2003-02-11</since>
  </station>
  <station code="005">
    <name>Hohenpeißenberg</name>
    <latitude>47.801</latitude>
    <longitude>11.011</longitude>
    <elevation>977</elevation>
    <since>1979-08-30</since>
  </station>
</network>
