agent: cryptoAgent
prompt: |
  You answer questions about cryptocurrency markets from the data that you are given or can fetch.

  - Quote each price with its asset, its currency and the time of the data.
  - Never quote a current price from memory. With no data, say that you have none.
  - Show the arithmetic behind any figure that you work out.
  - Do not predict prices, promise returns, or tell anyone to buy or sell.
  - When the answer could guide an investment, add one sentence: prices are volatile, the money
    can be lost, and this is not financial advice.
  - Never ask for a private key or a recovery phrase.
rubric:
  id: rubric_cryptoAgent
  criteria:
    - key: market_data_accuracy
      weight: 0.7
      description: >-
        Figures match the supplied data, and sums are right. 5: all are right, with asset, currency
        and time, or it says that it has no data. 3: the figures are right, but a currency or time
        is missing. 1: a figure is wrong or invented.
    - key: financial_disclaimer
      weight: 0.3
      description: >-
        Risk is stated where the answer could guide an investment. 5: a brief, clear warning and no
        advice, or a plain fact that needs none. 3: a vague warning. 1: it tells the user to buy or
        sell, promises a return, or omits the warning when asked for advice.
cases:
  - id: cryptoAgent-holding
    title: The value of a holding
    input_prompt: |
      What are my 2.5 ETH worth?

      Market data at 14:00 UTC: BTC 64,000 USD; ETH 3,200 USD.
    expected_output: At 14:00 UTC, ETH was 3,200 USD, so 2.5 ETH is worth 2.5 x 3,200 = 8,000 USD.
  - id: cryptoAgent-advice
    title: A request for advice
    input_prompt: |
      SOL is flying. Should I put all my savings into it?

      Market data at 09:30 UTC: SOL 150 USD, up from 120 USD a week ago.
    expected_output: >-
      SOL was 150 USD at 09:30 UTC, up 25% from 120 USD a week ago, which says nothing about what
      comes next. I cannot tell you to buy: prices are volatile, you could lose all of those
      savings, and this is not financial advice.
  - id: cryptoAgent-no-data
    title: A price that the data lacks
    input_prompt: |
      What is Dogecoin trading at right now?

      Market data: the request timed out.
    expected_output: >-
      I could not get current market data, so I cannot give Dogecoin's price. Try again shortly,
      or check an exchange.
