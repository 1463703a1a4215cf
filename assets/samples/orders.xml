<?xml version="1.0" encoding="UTF-8"?>
<orders shop="Brewing Supplies" exported="2026-03-31">
  <order id="10401" status="packed">
    <placed>2026-03-03</placed>
    <customer>North Pier Coffee</customer>
    <address country="DK"><city>Aarhus</city><postcode>8000</postcode></address>
    <total>168.00</total>
    <paid>true</paid>
    <lines>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>6</quantity><price>12.50</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>1</quantity><price>49.00</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>2</quantity><price>22.00</price></line>
    </lines>
  </order>
  <order id="10402" status="packed">
    <placed>2026-03-04</placed>
    <customer>Canal &amp; Bean</customer>
    <address country="NL"><city>Utrecht</city><postcode>3511 AB</postcode></address>
    <total>539.50</total>
    <paid>true</paid>
    <note>Invoice by post</note>
    <lines>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>6</quantity><price>49.00</price></line>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>3</quantity><price>74.50</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>1</quantity><price>22.00</price></line>
    </lines>
  </order>
  <order id="10403" status="shipped">
    <placed>2026-03-05</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>412.50</total>
    <paid>true</paid>
    <note>Leave at the side door</note>
    <lines>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>6</quantity><price>49.00</price></line>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>1</quantity><price>74.50</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>2</quantity><price>22.00</price></line>
    </lines>
  </order>
  <order id="10404" status="open">
    <placed>2026-03-06</placed>
    <customer>North Pier Coffee</customer>
    <address country="DK"><city>Aarhus</city><postcode>8000</postcode></address>
    <total>239.70</total>
    <paid>true</paid>
    <note>Invoice by post</note>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>6</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10405" status="packed">
    <placed>2026-03-07</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>297.60</total>
    <paid>true</paid>
    <lines>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>12</quantity><price>24.80</price></line>
    </lines>
  </order>
  <order id="10406" status="shipped">
    <placed>2026-03-08</placed>
    <customer>Casa do Grão</customer>
    <address country="PT"><city>Porto</city><postcode>4050-253</postcode></address>
    <total>899.90</total>
    <paid>true</paid>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>1</quantity><price>5.90</price></line>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>12</quantity><price>74.50</price></line>
    </lines>
  </order>
  <order id="10407" status="shipped">
    <placed>2026-03-09</placed>
    <customer>Bar Centrale</customer>
    <address country="IT"><city>Roma</city><postcode>00184</postcode></address>
    <total>392.60</total>
    <paid>true</paid>
    <note>Leave at the side door</note>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>1</quantity><price>5.90</price></line>
      <line sku="SC-0450"><product>Brew scale</product><quantity>6</quantity><price>39.95</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>3</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10408" status="shipped">
    <placed>2026-03-10</placed>
    <customer>Café du Canal</customer>
    <address country="FR"><city>Lyon</city><postcode>69002</postcode></address>
    <total>86.80</total>
    <paid>true</paid>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>2</quantity><price>5.90</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>6</quantity><price>12.50</price></line>
    </lines>
  </order>
  <order id="10409" status="shipped">
    <placed>2026-03-10</placed>
    <customer>Elbe Espresso</customer>
    <address country="DE"><city>Dresden</city><postcode>01067</postcode></address>
    <total>864.50</total>
    <paid>true</paid>
    <lines>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>1</quantity><price>12.50</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>12</quantity><price>22.00</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>12</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10410" status="packed">
    <placed>2026-03-10</placed>
    <customer>Elbe Espresso</customer>
    <address country="DE"><city>Dresden</city><postcode>01067</postcode></address>
    <total>98.30</total>
    <paid>true</paid>
    <note>Leave at the side door</note>
    <lines>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>3</quantity><price>12.50</price></line>
      <line sku="FL-0031"><product>Paper filters</product><quantity>2</quantity><price>5.90</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>1</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10411" status="packed">
    <placed>2026-03-11</placed>
    <customer>Kawiarnia Młyn</customer>
    <address country="PL"><city>Łódź</city><postcode>90-004</postcode></address>
    <total>237.80</total>
    <paid>true</paid>
    <note>Leave at the side door</note>
    <lines>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>1</quantity><price>24.80</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>3</quantity><price>22.00</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>3</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10412" status="shipped">
    <placed>2026-03-11</placed>
    <customer>Elbe Espresso</customer>
    <address country="DE"><city>Dresden</city><postcode>01067</postcode></address>
    <total>43.20</total>
    <paid>true</paid>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>1</quantity><price>5.90</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>1</quantity><price>12.50</price></line>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>1</quantity><price>24.80</price></line>
    </lines>
  </order>
  <order id="10413" status="packed">
    <placed>2026-03-12</placed>
    <customer>North Pier Coffee</customer>
    <address country="DK"><city>Aarhus</city><postcode>8000</postcode></address>
    <total>152.90</total>
    <paid>true</paid>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>1</quantity><price>5.90</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>3</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10414" status="shipped">
    <placed>2026-03-12</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>223.35</total>
    <paid>true</paid>
    <lines>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>3</quantity><price>22.00</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>3</quantity><price>12.50</price></line>
      <line sku="SC-0450"><product>Brew scale</product><quantity>3</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10415" status="shipped">
    <placed>2026-03-13</placed>
    <customer>Café du Canal</customer>
    <address country="FR"><city>Lyon</city><postcode>69002</postcode></address>
    <total>24.80</total>
    <paid>true</paid>
    <note>Deliver before noon</note>
    <lines>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>1</quantity><price>24.80</price></line>
    </lines>
  </order>
  <order id="10416" status="packed">
    <placed>2026-03-14</placed>
    <customer>Café du Canal</customer>
    <address country="FR"><city>Lyon</city><postcode>69002</postcode></address>
    <total>88.95</total>
    <paid>true</paid>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>1</quantity><price>39.95</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>1</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10417" status="shipped">
    <placed>2026-03-14</placed>
    <customer>Bar Centrale</customer>
    <address country="IT"><city>Roma</city><postcode>00184</postcode></address>
    <total>287.40</total>
    <paid>true</paid>
    <note>Leave at the side door</note>
    <lines>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>3</quantity><price>49.00</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>3</quantity><price>22.00</price></line>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>3</quantity><price>24.80</price></line>
    </lines>
  </order>
  <order id="10418" status="shipped">
    <placed>2026-03-14</placed>
    <customer>Casa do Grão</customer>
    <address country="PT"><city>Porto</city><postcode>4050-253</postcode></address>
    <total>39.95</total>
    <paid>false</paid>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>1</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10419" status="packed">
    <placed>2026-03-15</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>248.00</total>
    <paid>true</paid>
    <note>Deliver before noon</note>
    <lines>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>12</quantity><price>12.50</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>2</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10420" status="shipped">
    <placed>2026-03-16</placed>
    <customer>Bar Centrale</customer>
    <address country="IT"><city>Roma</city><postcode>00184</postcode></address>
    <total>39.95</total>
    <paid>false</paid>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>1</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10421" status="shipped">
    <placed>2026-03-17</placed>
    <customer>Casa do Grão</customer>
    <address country="PT"><city>Porto</city><postcode>4050-253</postcode></address>
    <total>110.50</total>
    <paid>true</paid>
    <lines>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>1</quantity><price>12.50</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>2</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10422" status="shipped">
    <placed>2026-03-17</placed>
    <customer>Casa do Grão</customer>
    <address country="PT"><city>Porto</city><postcode>4050-253</postcode></address>
    <total>54.90</total>
    <paid>true</paid>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>1</quantity><price>5.90</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>1</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10423" status="open">
    <placed>2026-03-18</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>302.90</total>
    <paid>true</paid>
    <lines>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>12</quantity><price>12.50</price></line>
      <line sku="FL-0031"><product>Paper filters</product><quantity>1</quantity><price>5.90</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>3</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10424" status="shipped">
    <placed>2026-03-19</placed>
    <customer>Bar Centrale</customer>
    <address country="IT"><city>Roma</city><postcode>00184</postcode></address>
    <total>264.00</total>
    <paid>true</paid>
    <lines>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>12</quantity><price>22.00</price></line>
    </lines>
  </order>
  <order id="10425" status="shipped">
    <placed>2026-03-20</placed>
    <customer>North Pier Coffee</customer>
    <address country="DK"><city>Aarhus</city><postcode>8000</postcode></address>
    <total>74.50</total>
    <paid>true</paid>
    <lines>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>1</quantity><price>74.50</price></line>
    </lines>
  </order>
  <order id="10426" status="shipped">
    <placed>2026-03-21</placed>
    <customer>Casa do Grão</customer>
    <address country="PT"><city>Porto</city><postcode>4050-253</postcode></address>
    <total>486.95</total>
    <paid>true</paid>
    <lines>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>6</quantity><price>74.50</price></line>
      <line sku="SC-0450"><product>Brew scale</product><quantity>1</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10427" status="shipped">
    <placed>2026-03-22</placed>
    <customer>North Pier Coffee</customer>
    <address country="DK"><city>Aarhus</city><postcode>8000</postcode></address>
    <total>183.50</total>
    <paid>true</paid>
    <lines>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>1</quantity><price>22.00</price></line>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>2</quantity><price>74.50</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>1</quantity><price>12.50</price></line>
    </lines>
  </order>
  <order id="10428" status="shipped">
    <placed>2026-03-23</placed>
    <customer>Canal &amp; Bean</customer>
    <address country="NL"><city>Utrecht</city><postcode>3511 AB</postcode></address>
    <total>588.00</total>
    <paid>false</paid>
    <lines>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>12</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10429" status="packed">
    <placed>2026-03-23</placed>
    <customer>Canal &amp; Bean</customer>
    <address country="NL"><city>Utrecht</city><postcode>3511 AB</postcode></address>
    <total>39.95</total>
    <paid>true</paid>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>1</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10430" status="shipped">
    <placed>2026-03-23</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>74.50</total>
    <paid>true</paid>
    <note>Deliver before noon</note>
    <lines>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>1</quantity><price>74.50</price></line>
    </lines>
  </order>
  <order id="10431" status="shipped">
    <placed>2026-03-24</placed>
    <customer>Casa do Grão</customer>
    <address country="PT"><city>Porto</city><postcode>4050-253</postcode></address>
    <total>39.95</total>
    <paid>true</paid>
    <note>Deliver before noon</note>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>1</quantity><price>39.95</price></line>
    </lines>
  </order>
  <order id="10432" status="packed">
    <placed>2026-03-25</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>49.60</total>
    <paid>false</paid>
    <lines>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>2</quantity><price>24.80</price></line>
    </lines>
  </order>
  <order id="10433" status="packed">
    <placed>2026-03-26</placed>
    <customer>Elbe Espresso</customer>
    <address country="DE"><city>Dresden</city><postcode>01067</postcode></address>
    <total>559.30</total>
    <paid>false</paid>
    <lines>
      <line sku="SC-0450"><product>Brew scale</product><quantity>6</quantity><price>39.95</price></line>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>1</quantity><price>22.00</price></line>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>12</quantity><price>24.80</price></line>
    </lines>
  </order>
  <order id="10434" status="shipped">
    <placed>2026-03-27</placed>
    <customer>Kawiarnia Młyn</customer>
    <address country="PL"><city>Łódź</city><postcode>90-004</postcode></address>
    <total>395.90</total>
    <paid>true</paid>
    <lines>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>3</quantity><price>74.50</price></line>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>3</quantity><price>24.80</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>2</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10435" status="open">
    <placed>2026-03-28</placed>
    <customer>Elbe Espresso</customer>
    <address country="DE"><city>Dresden</city><postcode>01067</postcode></address>
    <total>22.00</total>
    <paid>true</paid>
    <lines>
      <line sku="DR-0077"><product>Glass dripper</product><quantity>1</quantity><price>22.00</price></line>
    </lines>
  </order>
  <order id="10436" status="open">
    <placed>2026-03-29</placed>
    <customer>North Pier Coffee</customer>
    <address country="DK"><city>Aarhus</city><postcode>8000</postcode></address>
    <total>310.00</total>
    <paid>false</paid>
    <note>Leave at the side door</note>
    <lines>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>3</quantity><price>74.50</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>3</quantity><price>12.50</price></line>
      <line sku="KT-0110"><product>Gooseneck kettle</product><quantity>1</quantity><price>49.00</price></line>
    </lines>
  </order>
  <order id="10437" status="shipped">
    <placed>2026-03-29</placed>
    <customer>Canal &amp; Bean</customer>
    <address country="NL"><city>Utrecht</city><postcode>3511 AB</postcode></address>
    <total>198.60</total>
    <paid>true</paid>
    <note>Invoice by post</note>
    <lines>
      <line sku="BN-0702"><product>Espresso beans, 1 kg</product><quantity>2</quantity><price>24.80</price></line>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>2</quantity><price>74.50</price></line>
    </lines>
  </order>
  <order id="10438" status="shipped">
    <placed>2026-03-30</placed>
    <customer>Harbour Roasters</customer>
    <address country="DE"><city>Hamburg</city><postcode>20457</postcode></address>
    <total>264.00</total>
    <paid>false</paid>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>2</quantity><price>5.90</price></line>
      <line sku="SC-0450"><product>Brew scale</product><quantity>6</quantity><price>39.95</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>1</quantity><price>12.50</price></line>
    </lines>
  </order>
  <order id="10439" status="shipped">
    <placed>2026-03-30</placed>
    <customer>Café du Canal</customer>
    <address country="FR"><city>Lyon</city><postcode>69002</postcode></address>
    <total>11.80</total>
    <paid>false</paid>
    <note>Deliver before noon</note>
    <lines>
      <line sku="FL-0031"><product>Paper filters</product><quantity>2</quantity><price>5.90</price></line>
    </lines>
  </order>
  <order id="10440" status="shipped">
    <placed>2026-03-30</placed>
    <customer>Elbe Espresso</customer>
    <address country="DE"><city>Dresden</city><postcode>01067</postcode></address>
    <total>716.85</total>
    <paid>true</paid>
    <note>Invoice by post</note>
    <lines>
      <line sku="GR-0204"><product>Hand grinder</product><quantity>6</quantity><price>74.50</price></line>
      <line sku="SC-0450"><product>Brew scale</product><quantity>3</quantity><price>39.95</price></line>
      <line sku="CP-0018"><product>Stoneware cup</product><quantity>12</quantity><price>12.50</price></line>
    </lines>
  </order>
</orders>
