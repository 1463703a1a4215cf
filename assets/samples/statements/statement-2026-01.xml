<?xml version="1.0" encoding="UTF-8"?>
<statement account="0042-7781" month="2026-01">
  <entry>
    <booked>02.01.2026</booked>
    <text kind="purpose">  Rent </text>
    <text kind="reference">R-72491</text>
    <amount>-2.399,66 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Electricity </text>
    <text kind="reference">R-35108</text>
    <amount>-197,60 €</amount>
  </entry>
  <entry>
    <booked>05.01.2026</booked>
    <text kind="purpose">  Wholesale invoice </text>
    <text kind="reference">R-69063</text>
    <amount>2.508,55 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-21161</text>
    <amount>4.927,75 €</amount>
  </entry>
  <entry>
    <booked>08.01.2026</booked>
    <text kind="purpose">  Green coffee </text>
    <text kind="reference">R-26446</text>
    <amount>-3.738,78 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Green coffee </text>
    <text kind="reference">R-69610</text>
    <amount>-1.888,25 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-65547</text>
    <amount>2.075,83 €</amount>
  </entry>
  <entry>
    <booked/>
    <text kind="purpose">  Card takings </text>
    <text kind="reference">R-02380</text>
    <amount>1.990,30 €</amount>
  </entry>
  <entry>
    <booked>17.01.2026</booked>
    <text kind="purpose">  Green coffee </text>
    <text kind="reference">R-02416</text>
    <amount>-3.781,76 €</amount>
  </entry>
  <entry>
    <booked>26.01.2026</booked>
    <text kind="purpose">  Wholesale invoice </text>
    <text kind="reference">R-24832</text>
    <amount>7.106,44 €</amount>
  </entry>
</statement>
