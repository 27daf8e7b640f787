<?xml version="1.0" encoding="UTF-8"?>
<xml><records>
<record><rec-number>11</rec-number>
<contributors><authors><author><style face="normal">Doe, Jane</style></author>
<author>Roe, Rémy</author></authors></contributors>
<titles><title><style face="normal">Gout in </style><style face="italic">café</style><style face="normal"> owners</style></title>
<secondary-title>Journal of Examples</secondary-title></titles>
<pages>10-19</pages><volume>7</volume><number>2</number><dates><year>2020</year></dates>
<abstract><style face="normal">We gave 10</style><style face="bold superscript">6</style><style face="normal"> cells, 5% of them twice.&#xD;CT scans showed nothing.</style></abstract>
<electronic-resource-num>10.5555/gout_1</electronic-resource-num></record>
<record><rec-number>12</rec-number><titles><title>A letter on flu</title></titles>
<dates><year>2021</year></dates></record>
</records></xml>
