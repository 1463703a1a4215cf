<?xml version="1.0" encoding="UTF-8"?>
<statement account="0042-7781" month="2026-02">
  <entry>
    <booked>08.02.2026</booked>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-44918</text>
    <amount>5.122,74 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-92631</text>
    <amount>4.462,06 €</amount>
  </entry>
  <entry>
    <booked>14.02.2026</booked>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-45554</text>
    <amount>2.580,67 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Rent </text>
    <text kind="reference">R-01868</text>
    <amount>-2.399,16 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Rent </text>
    <text kind="reference">R-33501</text>
    <amount>-2.399,37 €</amount>
  </entry>
  <entry>
    <booked>17.02.2026</booked>
    <text kind="purpose">  Electricity </text>
    <text kind="reference">R-11073</text>
    <amount>-380,82 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Electricity </text>
    <text kind="reference">R-87889</text>
    <amount>-211,07 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Green coffee </text>
    <text kind="reference">R-90791</text>
    <amount>-1.983,91 €</amount>
  </entry>
  <entry>
    <booked>23.02.2026</booked>
    <text kind="purpose">  Green coffee </text>
    <text kind="reference">R-24294</text>
    <amount>-3.755,24 €</amount>
  </entry>
  <entry>
    <booked>26.02.2026</booked>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-00474</text>
    <amount>1.983,76 €</amount>
  </entry>
</statement>
